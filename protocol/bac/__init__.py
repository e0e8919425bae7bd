"""The hands, rules, messages and conversation of Bac."""
