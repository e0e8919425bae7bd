"""The hands, rules, messages and conversation of blackjack."""
