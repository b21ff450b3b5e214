"""The Skill tab."""
