from annotator.domain.presets import built_in
from annotator.domain.rubric import Group, Item, Option, Review, Rubric


def item(key="x", points=(0, 1), scale=None, **fields):
    options = [Option(str(n), {"en": f"answer {n}"}, n) for n in points]
    scale = scale or ("binary" if len(options) == 2 else "ordinal")
    return Item(key, fields.pop("group", "all"), scale, {"en": key}, options, **fields)


def rubric(*items, rule="share"):
    return Rubric("ours", {"en": "Ours"}, [Group("all", {"en": "All"})], list(items), rule)


def reviews(*pages, key="x"):
    """Takes each page's answers in order of reviewer, with None where there is no review."""
    return [
        Review(str(page), f"reviewer {who}", {key: str(answer)})
        for page, answers in enumerate(pages)
        for who, answer in enumerate(answers)
        if answer is not None
    ]


def answers_summing_to(total):
    """Answers to quality-15."""
    left, answers = total - 6, {}
    for each in built_in("quality-15").items:
        step = min(left, len(each.options) - 1)
        answers[each.key] = each.options[step].key
        left -= step
    return answers
