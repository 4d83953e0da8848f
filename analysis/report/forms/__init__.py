"""The results of `form` stages. Imports no Django."""
