"""The columns `difference`, `difference_t` and `difference_p` of exactly two tests."""

import numpy as np
from scipy.special import ndtri

from faceperc.analyses.score.battery import messages
from faceperc.analyses.score.battery.profile import Profile
from faceperc.base.arrays import Floats, Ints, Mask
from faceperc.base.result import Note
from faceperc.data.person_rows import select_person_rows
from faceperc.stats.deviates import compute_control_differences
from faceperc.stats.rsdt import compute_rsdt


def compare_pair_with_norms(profile: Profile) -> dict[str, Floats]:
    """Compute the difference, and test it against the norms if the correlation is known.

    Published samples get the RSDT. For other norms, p is the difference's base rate.
    """
    differences, p_values = profile.compute_differences(0, 1)
    if np.isnan(correlation := profile.correlations.matrix[0, 1]):
        return {"difference": differences}
    if sample_size := min(scores.instrument.sample_size or 0 for scores in profile.battery):
        unit_differences = profile.margins.z @ ([1, -1] / profile.margins.sds)
        t_values, p_values = compute_rsdt(unit_differences, correlation, sample_size)
    else:
        t_values = -np.sign(differences) * ndtri(np.maximum(p_values / 2, np.finfo(float).tiny))
    return {"difference": differences, "difference_t": t_values, "difference_p": p_values}


def compare_pair_with_controls(
    profile: Profile, is_control: Mask, person_codes: Ints | None, age: Floats
) -> tuple[dict[str, Floats], Note]:
    """Compute the difference, and test it against the controls' own means, SDs and correlation.

    The controls must give a correlation. Of a person's rows, only the earliest is a control.
    """
    first_z, second_z = profile.margins.z.T
    is_included = select_person_rows(person_codes, is_control & (profile.test_counts == 2), age)
    control_count = int(is_included.sum())
    differences, correlation = compute_control_differences(first_z, second_z, is_included)
    # No row of a control is a case, including those that the sample leaves out.
    differences = np.where(is_control, np.nan, differences)
    t_values, p_values = compute_rsdt(differences, correlation, control_count)
    columns = {
        "difference": profile.compute_differences(0, 1)[0],
        "difference_t": t_values,
        "difference_p": p_values,
    }
    return columns, messages.build_control_test_note(profile, correlation, control_count)
