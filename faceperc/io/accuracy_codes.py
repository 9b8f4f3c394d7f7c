"""The labels of a correct response (1) and an incorrect one (0)."""

from faceperc.io.column_names import build_vocabulary

ACCURACY_CODES = {
    **dict.fromkeys(
        build_vocabulary("1 true correct right yes y pass wahr richtig vrai verdadero"), 1
    ),
    **dict.fromkeys(build_vocabulary("0 false incorrect wrong no n fail falsch faux falso"), 0),
}
