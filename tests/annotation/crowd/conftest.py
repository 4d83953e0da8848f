import pytest


@pytest.fixture
def make_checked(make_form, write):
    """A stage of ratings with so many known items of each use. Their right answer is 2."""

    def make_checked(items=4, known=None, **keys):
        rows = [
            f"{x}{n},{x},{x} {n},2,Because." for x, count in known.items() for n in range(count)
        ]
        write("known.csv", "\n".join(["id,use,text,gold,feedback", *rows]))
        return make_form(items, known="known.csv", **keys)

    return make_checked
