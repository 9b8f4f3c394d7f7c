"""The Cases page."""

from tests.pages.driver import Driver


def build_file(control_label):
    rows = [f"C{n},{control_label},{55 + n}" for n in range(8)] + [
        "D1,DP,40",
        "D2,DP,42",
        "D3,DP,45",
    ]
    return "lab.csv", "\n".join(["id,group,score", *rows])


def test_case_is_tested_against_a_summary():
    figures = {"The case's score": "40", "The controls' mean": "58", "Their SD": "7,5"}
    page = Driver("cases").choose("Your controls", "Their mean and SD")
    assert "t(19) = −2.34" in page.fill(figures | {"Their number": "20"}).text
    assert page.fill({"Their number": "2"}).downloads == []


def test_controls_are_asked_for_unless_a_label_names_them():
    page = Driver("cases").upload(build_file("Healthy"))
    assert "Choose which group are the controls" in page.text
    assert "PDF report" not in page.downloads
    assert "Of 3 cases tested" in page.fill({"Controls": "group=Healthy"}).text
    assert "Healthy" in page.session.jobs["cases/file"].result.verdict
    assert "Of 3 cases tested" in page.upload(build_file("Control")).text


def test_group_can_be_cleared():
    page = Driver("cases").upload(build_file("Control")).fill({"Group": None})
    assert "t(10)" in page.fill({"The case's score": "30"}).text


def test_several_scores_give_a_profile_with_each_direction():
    rows = [f"C{n},Control,{55 + n},{30 - n + n % 3}" for n in range(10)] + ["D1,DP,40,45"]
    page = Driver("cases").upload(("lab.csv", "\n".join(["id,group,faces,errors", *rows])))
    assert "were not combined" in page.fill({"Several scores": ["faces", "errors"]}).text
    assert "on 2 of 2 scores" in page.fill({"Direction": ["errors=lower-is-better"]}).text


def test_summary_takes_several_scores_and_reads_no_file_of_correlations():
    figures = {"The case's score": "40; 20", "The controls' mean": "58; 30", "Their SD": "7,5; 4"}
    page = Driver("cases").choose("Your controls", "Their mean and SD")
    page.fill(figures | {"Their number": "20"})
    assert "composite standard score" in page.fill({"Correlation": "0,5"}).text
    assert "must be a number, or pairs" in page.fill({"Correlation": "matrix.csv"}).text
