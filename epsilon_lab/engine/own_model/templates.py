"""Examples of the files of predictions that an audit reads."""

# The two without splits have as few rows as can be attacked at all.
_CLASSES = """\
member,label,prob_no,prob_yes
1,yes,0.03,0.97
1,no,0.88,0.12
1,no,0.95,0.05
1,yes,0.24,0.76
1,no,0.71,0.29
0,yes,0.41,0.59
0,no,0.35,0.65
0,no,0.92,0.08
0,yes,0.18,0.82
0,no,0.64,0.36
"""
_AMOUNTS = """\
member,label,prediction
1,1250,1190.5
1,0,42.7
1,380,371.2
1,5200,4410.9
1,96.5,150.1
0,870,1120.4
0,0,210.8
0,2900,1740.3
0,455,390.6
0,130,305.2
"""
_RETURNED_CLASSES = """\
model,row,prob_no,prob_yes
target,1,0.03,0.97
target,2,0.88,0.12
shadow_1,1,0.41,0.59
shadow_1,2,0.35,0.65
"""
_RETURNED_AMOUNTS = """\
model,row,prediction
target,1,1190.5
target,2,42.7
shadow_1,1,980.4
shadow_1,2,210.8
"""


def template_for(*, with_splits: bool, amount: bool) -> str:
    return ((_CLASSES, _AMOUNTS), (_RETURNED_CLASSES, _RETURNED_AMOUNTS))[with_splits][amount]
