"""The inspector: the settings of whatever is selected."""
