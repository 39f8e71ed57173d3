"""What every page shares: templates, forms, navigation and errors."""
