"""Bare copulas: functions of log u and log(1 - u), never of u."""
