from manyvoices.method import ASK, AnnotationMethod, Recipe

METHOD = AnnotationMethod(
    task_types={"codebook": "methods.codebooks.task:CodebookTask"},
    analyses={"codebook": "methods.codebooks.report.stage:analyse_codebook"},
    classifiers={"codebook": "methods.codebooks.classifier.run:label"},
    simulations={"codebook": "methods.codebooks.simulation:simulate"},
    exporters=["methods.codebooks.exporters:codebook_files"],
    paper="methods.codebooks.paper:PAPER",
    recipes=[Recipe("codebook", "Codebook coding", ASK)],
    urls="methods.codebooks.urls",
    jobs="methods.codebooks.jobs",
    position=30,
)
