"""A small project and a model's work on it, for screens that should look like real use."""

from tests.support.model import call, says

TOTAL = '''\
"""Prices are in euros, before tax."""

TAX = 1.19


def subtotal(cart):
    return sum(item.price * item.count for item in cart)


def total(cart, voucher=0):
    """What the customer pays."""
    net = subtotal(cart)
    net = round(net - voucher, 2)
    return round(net * TAX, 2)
'''
PROMPT = "Totals are off by a cent with vouchers. Fix it."
COMMAND = "grep -c round cart/total.py"
SUMMARY = """\
## Fixed

`total()` now rounds **once**, after tax:

```python
net = max(net - voucher, 0)  # never below zero
return round(net * TAX, 2)
```

| Voucher | Before | After |
|---|--:|--:|
| 0.125 | 11.76 | 11.75 |
| 20 | -11.90 | 0.00 |

- I did *not* check the invoice export.
"""


def build(workspace):
    (workspace / "cart").mkdir(parents=True)
    (workspace / "cart/total.py").write_text(TOTAL)


def replies():
    return [
        says(
            call("read_file", path="cart/total.py"),
            call("search_files", pattern=r"round\("),
            reasoning="A cent suggests rounding twice. I should read the code first.",
        ),
        says(
            "The discount is rounded before tax is added, so the error is multiplied.",
            call(
                "edit_file",
                path="cart/total.py",
                old_text="net = round(net - voucher, 2)",
                new_text="net = max(net - voucher, 0)",
            ),
        ),
        says(call("run_command", command=COMMAND)),
        says(SUMMARY),
    ]
