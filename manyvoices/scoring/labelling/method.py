from manyvoices.method import ASK, BUILD, JUDGE, AnnotationMethod, Recipe

METHOD = AnnotationMethod(
    app="methods.labelling",
    recipes=[
        Recipe("labelling", "Labelling", ASK),
        Recipe("crowd", "Crowd study", ASK),
        Recipe("write-verify", "Write, then verify", BUILD),
        Recipe("systems", "Rate systems", JUDGE),
    ],
    position=20,
)
