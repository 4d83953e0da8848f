from manyvoices.method import ASK, AnnotationMethod, Recipe

METHOD = AnnotationMethod(
    app="methods.labelling",
    recipes=[Recipe("labelling", "Labelling", ASK), Recipe("crowd", "Crowd study", ASK)],
    position=20,
)
