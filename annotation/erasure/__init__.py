"""The parts of erasing a person, which `annotation.erasure.erase_person` puts together."""
