from manyvoices.method import BUILD, JUDGE, AnnotationMethod, Recipe

METHOD = AnnotationMethod(
    task_types={
        "outputs": "methods.preferences.tasks.outputs:OutputsTask",
        "pairwise": "methods.preferences.tasks.pairwise:PairwiseTask",
    },
    analyses={"pairwise": "methods.preferences.report.analysis:analyse_preferences"},
    exporters=["methods.preferences.exporters:export_files"],
    score_commands={
        "preferences": "methods.preferences.management.score_preferences",
        "separability": "methods.preferences.management.score_separability",
    },
    file_commands=["baselines"],
    paper="methods.preferences.paper:PAPER",
    recipes=[
        Recipe("explanations", "Explanations", BUILD, needs=["commonsense"]),
        Recipe("preference", "Preferences", JUDGE),
    ],
    position=50,
)
