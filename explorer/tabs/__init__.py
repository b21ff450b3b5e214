"""The tabs under the drawing."""
