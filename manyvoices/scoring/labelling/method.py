from manyvoices.method import ASK, BUILD, AnnotationMethod, Recipe

METHOD = AnnotationMethod(
    app="methods.labelling",
    recipes=[
        Recipe("labelling", "Labelling", ASK),
        Recipe("crowd", "Crowd study", ASK),
        Recipe("write-verify", "Write, then verify", BUILD),
    ],
    position=20,
)
