"""The axe audit that the browser tests share."""

from axe_playwright_python.sync_playwright import Axe


def serious_faults(page, *selectors, passing=None):
    """The serious and critical violations within these elements.

    Some rule must pass (``passing``, if it is named), so that an audit of nothing cannot succeed.
    """
    page.evaluate(Axe().axe_script)
    roots = page.locator(", ".join(selectors))  # a locator also looks inside shadow roots
    report = roots.evaluate_all("roots => axe.run(roots)")
    passed = {rule["id"] for rule in report["passes"]}
    assert passing in passed if passing else passed
    return [rule for rule in report["violations"] if rule["impact"] in ("serious", "critical")]
