from manyvoices.method import BUILD, AnnotationMethod, Recipe

METHOD = AnnotationMethod(
    app="methods.commonsense",
    task_types={
        "collect": "methods.commonsense.tasks.collect:CollectTask",
        "cluster": "methods.commonsense.tasks.cluster:ClusterTask",
        "match": "methods.commonsense.tasks.match:MatchTask",
    },
    analyses={"collect": "methods.commonsense.report.analysis:analyse_commonsense"},
    importers=["methods.commonsense.importers:ProtoQAImporter"],
    exporters=["methods.commonsense.exporters:export_files"],
    score_commands={
        "distribution": "methods.commonsense.management.score_distribution",
        "clusters": "methods.commonsense.management.score_clusters",
        "pipelines": "methods.commonsense.management.score_pipelines",
    },
    paper="methods.commonsense.paper:PAPER",
    recipes=[Recipe("commonsense", "Commonsense answers", BUILD)],
    urls="methods.commonsense.urls",
    jobs="methods.commonsense.jobs",
    position=40,
)
