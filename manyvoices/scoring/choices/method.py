from manyvoices.method import BUILD, AnnotationMethod, Recipe

METHOD = AnnotationMethod(
    app="methods.choices",
    form_analyses=["methods.choices.report.analysis:add_choice_scores"],
    score_commands={"groups": "manyvoices.scoring.choices.score_groups:groups"},
    paper="methods.choices.paper:PAPER",
    recipes=[Recipe("twins", "Twin sentences", BUILD)],
    urls="methods.choices.urls",
    position=60,
)
