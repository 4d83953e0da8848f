"""The texts of a paper, drafted from the record. They claim nothing that it does not hold."""
