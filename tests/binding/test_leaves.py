import numpy as np
from numpy.testing import assert_array_equal

from chalkfit.backends.numpy.density import CompiledDensity
from chalkfit.backends.numpy.slopes import Part, Slopes
from chalkfit.binding.leaves import BoundLeaf, DataLeaf, SlotLeaf, data, slot, switch, take
from chalkfit.expressions import ifelse, leaves
from chalkfit.language import parse_model
from chalkfit.language.leaves import AtLevels, ColumnLeaf, MatchesLeaf, ParameterLeaf


def test_a_models_leaves_are_found_by_type():
    model = parse_model('data x, g, day\na[g, day] ~ Normal(0, 1)\nf = x * a["wt", day] + (g == "ko")')
    expr = model.definitions["f"].expr
    assert [leaf.name for leaf in leaves(ColumnLeaf, expr)] == ["x"]
    assert [(leaf.column, leaf.text) for leaf in leaves(MatchesLeaf, expr)] == [("g", "ko")]
    (at,) = leaves(AtLevels, expr)
    assert (at.index, at.pinned) == (("g", "day"), {"g": "wt"})
    assert leaves(ParameterLeaf, expr) == [at.inner]


def test_rows_with_one_position_share_their_slot():
    expr = data("x", np.array([1.0, 2.0, 3.0])) * slot("a", np.array([4, 4, 5]))
    assert [leaf.row_count for leaf in leaves(BoundLeaf, expr)] == [3, 3]
    (first_two,) = take([expr], slice(2))
    assert_array_equal(leaves(DataLeaf, first_two)[0].values, [1, 2])
    assert leaves(SlotLeaf, first_two) == [slot("a", 4)]


def test_one_formula_serves_both_settings_of_a_switch():
    squared, x = switch("squared"), slot("x", 0)
    # The last summand holds no parameter, yet must not be settled when the formula is compiled.
    formula = ifelse(squared, x**2, x) + ifelse(squared, 10, 0)
    density, slopes = CompiledDensity([], formula), Slopes([Part(1, formula)], 1)
    points = np.array([[2.0], [3.0]])
    for is_on, values, gradient in ((True, [14, 19], [[4], [6]]), (False, [2, 3], [[1], [1]])):
        assert_array_equal(density.at(points, {squared: is_on}), values)
        assert_array_equal(density.on([points[:, 0]], {squared: is_on}), values)
        assert_array_equal(slopes.gradient(points, {squared: is_on}), gradient)
