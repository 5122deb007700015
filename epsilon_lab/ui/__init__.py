"""What the pages share: set-up, controls, figures and wording."""
