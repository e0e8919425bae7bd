"""Reference simulators for the speed benchmark. Each plays `hand_count` hands."""
import random


def run_baseline(hand_count):
    """Play classroom blackjack in one loop, with no objects, messages or checks."""
    shuffle, shoe, net_half_bets = random.Random(0).shuffle, [], 0

    def get_total(cards):
        pips = sum(cards)
        return pips + 10 * (1 in cards and pips < 12)

    for _ in range(hand_count):
        if len(shoe) < 30:
            shoe = [*range(1, 11), 10, 10, 10] * 8
            shuffle(shoe)
        player, dealer = [shoe.pop(), shoe.pop()], [shoe.pop(), shoe.pop()]
        natural, stand_total = get_total(player) == 21, 13 if 1 < dealer[0] < 7 else 17
        while get_total(player) < stand_total:
            player.append(shoe.pop())
        while not natural and get_total(player) <= 21 and get_total(dealer) < 17:
            dealer.append(shoe.pop())
        player_total, dealer_total = get_total(player), get_total(dealer)
        if player_total > 21 or player_total < dealer_total <= 21:
            net_half_bets -= 2
        elif player_total != dealer_total:
            net_half_bets += 2 + natural
    return net_half_bets


def run_py21(hand_count):
    from py21 import Game, Player

    game = Game([Player(10**9)], seed=1)
    for _ in range(hand_count):
        game.play_round()


def run_gym(hand_count):
    from gym.envs.toy_text.blackjack import BlackjackEnv

    environment = BlackjackEnv(natural=True)
    environment.reset(seed=1)
    for _ in range(hand_count):
        (total, _, _), done = environment.reset(), False
        while not done:
            (total, _, _), _, done, _ = environment.step(int(total < 17))
