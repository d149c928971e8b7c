"""The learning algorithms and their parts, in memory."""

import numpy as np
import pytest
import torch
from helpers import TINY

import gin_agents
import gin_env
from gin_agents.estimates import Estimate
from gin_agents.models.bot import q_values
from gin_agents.models.compute import CPU
from gin_agents.parallel.group import ALONE
from gin_agents.players.sampling import MOST_LEGAL, sample_actions
from gin_agents.search.equity import MatchEquity
from gin_agents.training.config import make_config
from gin_agents.training.league import share_tables
from gin_agents.training.optimizers import Optimizer
from gin_agents.training.ppo import Rollout, _knock_balance, draw_by_importance
from gin_agents.training.runs.folder import RunFolder
from gin_agents.training.session import Session
from gin_agents.training.validation import Best
from gin_env import Rules
from gin_env.game.player import draw_noise

SMALL = {"steps": 150_000, "tables": 256, "network": {"width": 24}, "validation": {"hands": 100}}


def session(parent=None, **settings):
    config = make_config(TINY | settings)
    started = Session(config, CPU, {name: gin_agents.load_player(name) for name in config.players})
    started.start(parent)
    return started


def iterate(run, times=1):
    for _ in range(times):
        run.prepare_rollout()
        run.learner.play()
        run.learner.learn()


@pytest.mark.slow
def test_the_default_recipe_learns_to_play_well(tmp_path):
    run = gin_agents.train(steps=400_000, out=tmp_path / "run")
    assert gin_agents.evaluate([run, "expert"], matches=1000).pairings[0].match_win_rate.low > 0.5


@pytest.mark.parametrize("algo", ["ppo", "dqn"])
@pytest.mark.slow
def test_it_learns(algo, tmp_path):
    run = gin_agents.train(SMALL, algo=algo, out=tmp_path / "run", checkpoints={"keep": 99})
    before, after = (
        gin_agents.evaluate([player, "greedy"], hands=1000).pairings[0].points_per_hand
        for player in (RunFolder(run.folder).checkpoint_path(0), run)
    )
    assert after.low > before.high + 15


@pytest.mark.parametrize(
    "settings",
    [
        {"algo": "dqn"},
        {"algo": "dqn", "opponents": {"self": 1, "pool": 1}, "objective": "match"},
        {"opponents": {"self": 1, "pool": 1, "expert": 1}, "rules": ["club", "standard"]},
        {"algo": "dqn", "observation": "insight"},
        {"observation": "planes", "network": {"kind": "mlp", "width": 8}},
    ],
    ids=str,
)
def test_no_learner_or_opponent_ever_moves_illegally(settings):
    run = session(**settings)
    while run.steps < 3000:
        iterate(run)
    endings = run.env.endings.sum(axis=0)
    assert endings[:-1].sum() > 10 and endings[-1] == 0


def test_a_huge_value_on_an_illegal_action_changes_neither_actions_nor_targets():
    run = session(algo="dqn")
    for _ in range(4):
        iterate(run)
    learner, inputs = run.learner, run.env.inputs
    batch = learner.replay.sample(64, np.random.default_rng(0))

    def with_bonus(where, act):
        def boost(network, inputs, output):
            return output._replace(scores=output.scores + 1e6 * torch.from_numpy(where))

        hooks = [network.register_forward_hook(boost) for network in (learner.network, learner.target)]
        outcome = act()
        for hook in hooks:
            hook.remove()
        return outcome

    actions, targets = learner.choose(inputs, 0.0), learner.targets(batch)
    assert np.array_equal(with_bonus(~inputs.masks, lambda: learner.choose(inputs, 0.0)), actions)
    assert torch.equal(with_bonus(~batch.next_masks, lambda: learner.targets(batch)), targets)
    others = inputs.masks & (np.arange(107) != actions[:, None])
    assert not np.array_equal(with_bonus(others, lambda: learner.choose(inputs, 0.0)), actions)


def test_dqn_is_double_and_flips_a_coin_for_each_table():
    run = session(
        algo="dqn",
        tables=256,
        dqn=TINY["dqn"] | {"replay_size": 4000, "target_update_steps": 10**6, "learning_rate": 0.02},
    )
    iterate(run, 2)
    learner, batch = run.learner, run.learner.replay.sample(200, np.random.default_rng(0))
    inputs = torch.from_numpy(batch.next_observations) / 255, torch.from_numpy(batch.next_masks)
    with torch.no_grad():
        online, target = (q_values(each(inputs[0]), inputs[1]) for each in (learner.network, learner.target))
    double = target[np.arange(200), online.argmax(1)].numpy()
    assert learner.targets(batch).numpy() == pytest.approx(batch.returns + batch.continues * double, abs=1e-5)
    assert (double < target.amax(1).numpy() - 1e-3).any()
    changed = learner.choose(learner.env.inputs, 0.5) != learner.choose(learner.env.inputs, 0.0)
    assert 0.2 < changed.mean() < 0.55


@pytest.mark.parametrize("n_step", [1, 2, 3, 4])
def test_a_transition_follows_its_seats_own_decisions_across_the_replays_seam(n_step):
    run = session(algo="dqn", opponents={"self": 1}, tables=4, dqn={"n_step": n_step, "replay_size": 600})
    env, replay, log = run.env, run.learner.replay, []
    for step in range(400):
        inputs = env.inputs
        env.step(gin_agents.load_player("greedy").act(env.simulator))
        inputs.observations[:, :3] = np.c_[[divmod(step, 200)] * 4, np.arange(4)] / 255  # say which step and table
        replay.add(inputs, np.zeros(4), env.rewards * [1, 2], env.done)
        log.append((inputs.seats, env.rewards * [1, 2], env.done))
    batch = replay.sample(1000, np.random.default_rng(0))
    assert 0 < batch.continues.mean() < 1
    for at, (high, low, table) in enumerate(batch.observations[:, :3].tolist()):
        step = 200 * high + low
        seat, own, total, done = log[step][0][table], 0, 0.0, False
        assert step >= 250
        while not done and (own := own + (log[step][0][table] == seat)) <= n_step:
            _, rewards, done = (each[table] for each in log[step])
            total, step = total + rewards[seat], step + 1
        assert batch.returns[at] == pytest.approx(total) and batch.continues[at] != done
        assert done or batch.next_observations[at, :3].tolist() == [*divmod(step, 200), table]


def test_dqn_learns_from_both_seats_of_self_play():
    iterate(run := session(algo="dqn", opponents={"self": 1}), 4)
    assert 0.3 < run.learner.replay.arrays["seats"][:16].mean() < 0.7


def test_advantages_follow_each_seats_own_decisions():
    rollout = Rollout(5, 1, 1, "cpu")
    rollout.seats[:, 0], rollout.values[:, 0] = [0, 1, 0, 1, 0, 0], [0.1, 0.2, 0.3, 0.4, 0.5]
    rollout.done[2], rollout.rewards[2] = True, [2, -2]
    rollout.estimate_advantages(np.array([1.0]), gae_lambda=0.5)
    assert rollout.advantages[:, 0] == pytest.approx([0.2 + 0.5 * 1.7, -2.2, 1.7, -1.4, 0.5])


def test_the_luck_of_a_draw_is_taken_from_both_seats_advantages():
    rollout = Rollout(2, 4000, 1, "cpu")
    luck, skill = np.random.default_rng(0).normal(size=(2, 4000)) * [[1], [0.1]]
    # Seat 0 moves; then seat 1 draws, and the hand ends as that card decides.
    rollout.seats[1], rollout.done[1], rollout.draw_luck[1, :, 3] = 1, True, luck
    rollout.rewards[1] = (2 * luck + skill)[:, None] * [-1, 1]
    rollout.estimate_advantages(np.zeros(4000), gae_lambda=0.5)
    assert rollout.advantages == pytest.approx(np.array([-skill, skill]), abs=0.03)


@pytest.mark.parametrize("adjusted", [False, True])
def test_a_luck_adjusted_learner_notes_its_draws_and_hides_the_next_card_from_its_critic(adjusted):
    iterate(run := session(ppo={"luck_adjusted": adjusted}))
    rollout = run.learner.rollout
    drew, surprised = rollout.legal_actions[..., 0] == 104, rollout.draw_luck.any(axis=2)
    assert surprised.any() == adjusted and not surprised[~drew].any()
    observations, _, hidden, _ = map(torch.from_numpy, run.env.inputs)
    values = [run.learner.evaluate(observations, hidden + step * (torch.arange(24) == 12))[1] for step in (0, 1)]
    assert torch.equal(*values) == adjusted


def test_hidden_features_reach_the_critic_and_not_the_policy():
    learner = session().learner
    observations, _, hidden, _ = map(torch.from_numpy, learner.env.inputs)
    (output, value), (other_output, other_value) = (
        learner.evaluate(observations, auxiliary) for auxiliary in (hidden, 1 - hidden)
    )
    assert torch.equal(output.scores, other_output.scores) and torch.equal(output.value, other_output.value)
    assert not torch.equal(value, other_value)


def test_sampling_follows_the_softmax_of_legal_scores():
    scores, masks = np.log(np.tile(np.float32([1, 99, 3]), (8000, 1))), np.tile([True, False, True], (8000, 1))
    sample = sample_actions(scores, masks, draw_noise(np.random.default_rng(0), 8000))
    assert np.bincount(sample.actions) / 8000 == pytest.approx([0.25, 0, 0.75], abs=0.02)
    assert np.exp(sample.log_probs) == pytest.approx(np.where(sample.actions, 0.75, 0.25))


def test_a_sample_lists_every_legal_action():
    random, counts = np.random.default_rng(0), np.arange(220) % MOST_LEGAL + 1
    masks = random.permuted(np.arange(107) < counts[:, None], axis=1)
    options = sample_actions(random.random(masks.shape, np.float32), masks, draw_noise(random, 220)).options
    for mask, listed, count in zip(masks, options, counts, strict=True):
        assert sorted(listed[:count]) == np.flatnonzero(mask).tolist() and (listed[count:] == -1).all()


def test_an_update_starts_from_the_probabilities_that_were_played():
    learner = (run := session(ppo={"batch_size": 256})).learner
    learner.network.slot_head.weight.data *= 100  # far from uniform, so that a wrong action's probability would show
    iterate(run)
    assert learner.report()["train/approx_kl"] < 1e-6


def test_the_pool_is_bounded_and_favours_snapshots_that_beat_the_learner():
    run = session(opponents={"pool": 1}, league={"snapshot_steps": 1, "pool_size": 3})
    league, random = run.league, np.random.default_rng(0)
    for spell in range(3):
        league.update(spell * 10**6, random)
    league.records[:] = [0.0, -0.2, 0.3]
    assert league.choice_weights().argmax() == 1 and league.choice_weights().min() > 0.03
    league.update(10**7, random)
    assert league.records == [0.0, -0.2, 0.0] and len(league.pool) == 3
    assert np.bincount(share_tables([8, 2, 0.001], 103)).tolist() == [81, 21, 1]


def test_match_equity_banks_a_lead_and_gambles_when_behind():
    def gain_from_gambling(mine, theirs):
        """One chance in two of +50 and -30, against a sure +10."""
        before = np.array([[mine, theirs]] * 3)
        won, lost, sure = MatchEquity(Rules()).reward(before, np.add(before, [[50, 0], [0, 30], [10, 0]]))
        return (won + lost) / 2 - sure

    assert gain_from_gambling(85, 40) < 0 < gain_from_gambling(0, 60)
    enough, more = MatchEquity(Rules()).reward(np.array([[95, 50]] * 2), np.array([[101, 50], [170, 50]]))
    assert enough == more > 0


def test_noise_does_not_pick_the_best_checkpoint_but_a_collapse_is_not_kept():
    best = Best()
    for steps, score in enumerate([5.0, 9.6, 9.0, 7.0]):
        best.consider(steps, Estimate.around(score, 0.5))
    assert best.steps == 2


def fit_correlated_inputs(soap, steps, saved_at=None):
    """(loss, weights) of a linear fit in which the faint directions of the inputs matter as much as the strong ones."""
    random = torch.Generator().manual_seed(0)
    causes, mixing = torch.randn(256, 12, generator=random), torch.linalg.qr(torch.randn(12, 12, generator=random)).Q
    inputs, targets = causes * torch.logspace(0, -1.5, 12) @ mixing, causes @ torch.randn(12, 3, generator=random) / 30
    parameters = {"weights": torch.nn.Parameter(torch.zeros(12, 3))}
    optimiser = Optimizer(parameters, "soap" if soap else "adam", ALONE)
    for step in range(steps):
        if step == saved_at:
            state, optimiser = optimiser.state(), Optimizer(parameters, "soap" if soap else "adam", ALONE)
            optimiser.restore({name: value.clone() for name, value in state.items()})
        loss = (inputs @ parameters["weights"] - targets).square().mean()
        optimiser.step(optimiser.gradient_of(loss), 0.02)
    return loss.item(), parameters["weights"]


def test_soap_learns_the_faint_directions_sooner_than_adam_and_resumes_exactly():
    loss, weights = fit_correlated_inputs(True, 200)
    assert loss < fit_correlated_inputs(False, 200)[0] / 2
    assert torch.equal(fit_correlated_inputs(True, 200, saved_at=30)[1], weights)


def test_adam_takes_the_same_steps_as_torchs():
    layers = [torch.nn.Linear(5, 3), torch.nn.Linear(5, 3)]
    layers[1].load_state_dict(layers[0].state_dict())
    ours = Optimizer(dict(layers[0].named_parameters()), "adam", ALONE)
    theirs = torch.optim.Adam(layers[1].parameters(), 0.01, betas=(0.9, 0.99), eps=1e-6)
    for inputs in torch.randn(30, 8, 5, generator=torch.Generator().manual_seed(0)):
        ours.step(ours.gradient_of(layers[0](inputs).square().mean()), 0.01)
        theirs.zero_grad()
        layers[1](inputs).square().mean().backward()
        theirs.step()
    assert torch.allclose(layers[0].weight, layers[1].weight, atol=1e-6)
    assert torch.allclose(layers[0].bias, layers[1].bias, atol=1e-6)


def test_frozen_weights_stay_as_they_are():
    network = torch.nn.Sequential(torch.nn.Linear(3, 3).requires_grad_(False), torch.nn.Linear(3, 1))
    before = [layer.weight.clone() for layer in network]
    optimiser = Optimizer(dict(network.named_parameters()), "soap", ALONE)
    optimiser.step(optimiser.gradient_of(network(torch.ones(3)).sum()), 0.1)
    assert [torch.equal(layer.weight, old) for layer, old in zip(network, before, strict=True)] == [True, False]


def test_important_decisions_are_drawn_more_often_and_their_weights_undo_that():
    random = np.random.default_rng(0)
    importance = random.exponential(size=(4, 50)) ** 3
    times = np.zeros(importance.size)
    for _ in range(2000):
        rows, weights = draw_by_importance(importance, 0.5, random)
        assert len(rows) == 100 and len(set(rows)) > 95
        np.add.at(times, rows, 1)
    chances = times / 2000
    assert chances[importance.argmax()] > 0.99 and chances[importance.argmin()] < 0.4
    assert chances * weights.ravel() == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize(("share", "updates"), [(1.0, 8), (0.5, 4), (1e-9, 1)])
def test_the_learned_share_sets_the_number_of_updates(share, updates):
    iterate(run := session(ppo={"learned_share": share, "batch_size": 32}))
    assert run.learner.updates == updates


def test_a_named_opponents_luck_is_taken_out_too():
    run = session(opponents={"crowd": 1}, tables=128, ppo={"luck_adjusted": True, "optimizer": "soap"})
    iterate(run)
    buffer = run.learner.rollout
    replies = buffer.draw_luck[buffer.legal_actions[..., 0] < 52][:, 0]  # the learner drew nothing at these steps
    assert (replies != 0).mean() > 0.5 and abs(replies.mean()) < 3 * replies.std() / len(replies) ** 0.5


def test_a_share_of_the_tables_shows_the_learner_snapshots():
    run = session(single_snapshots=0.25, opponents={"gin-hunter": 1})
    iterate(run)
    tables = run.env
    differs = (tables.inputs.observations != tables.simulator.observe(tables.encoding)).any(axis=1)
    assert tables.hides_history.sum() == 4 and differs.any() and not differs[~tables.hides_history].any()


@pytest.mark.parametrize("batch_size", [16, 100])
def test_an_epoch_learns_from_each_step_once(batch_size):
    learner = session(ppo={"batch_size": batch_size}).learner
    steps = torch.arange(256).view(16, 16)
    batches = list(learner.batches([steps, -steps], np.arange(256)))
    assert all(len(first) <= batch_size and torch.equal(first, -second) for first, second in batches)
    order = torch.cat([first for first, _ in batches]).tolist()
    assert order != sorted(order) == list(range(256))


@pytest.mark.parametrize(
    ("poorer", "richer"), [("lookahead", "insight"), ("insight", "glimpse"), ("insight", "foresight")]
)
def test_a_network_moves_up_to_a_richer_encoding_with_its_skill_intact(poorer, richer):
    parent = session(seed=5, observation=poorer).bot
    child = session(parent, observation=richer)
    parts = child.bot.encoding.split(observations := child.env.inputs.observations)
    known = [parts[name][..., : block.shape[-1]].reshape(16, -1) for name, block in parent.encoding.blocks.items()]
    expected = parent.network(torch.from_numpy(np.concatenate(known, 1)))
    found = child.bot.network(torch.from_numpy(observations))
    assert torch.allclose(found.scores, expected.scores, atol=1e-5) and expected.scores.std() > 0.1


@pytest.mark.slow
def test_self_play_learns(tmp_path):
    settings = {"opponents": {"self": 1}, "objective": "match", "steps": 250_000, "ppo": {"batch_size": 256}}
    run = gin_agents.train(SMALL, out=tmp_path / "run", **settings)
    assert gin_agents.evaluate([run, "greedy"], hands=1000).pairings[0].points_per_hand.low > -8  # untrained: below -40


@pytest.mark.parametrize("objective", ["points", "match"])
def test_each_seat_is_paid_what_its_hand_was_worth(objective):
    tables, player, paid = (
        session(opponents={"self": 1}, objective=objective).env,
        gin_agents.load_player("greedy"),
        0,
    )
    equity = MatchEquity(Rules())
    for _ in range(300):
        twin, actions = tables.simulator.clone(), player.act(tables.simulator)
        before, points = twin.scores, twin.step(actions)
        tables.step(actions)
        for seat, order in enumerate(([0, 1], [1, 0])):
            in_equity = equity.reward(before[:, order], twin.scores[:, order])
            assert tables.rewards[:, seat] * 25 == pytest.approx(
                in_equity if objective == "match" else points[:, seat], abs=1e-3
            )
        paid += tables.done.sum()
    assert paid > 50


def test_match_equity_is_a_fair_chance_priced_in_points():
    equity, scores = MatchEquity(Rules(winning_score=100)), np.arange(0, 100, 7)
    assert equity.chance_and_price(np.c_[scores, scores])[0] == pytest.approx(0.5)
    chances = equity.chance_and_price(np.c_[scores, scores[::-1]])[0]
    assert chances + chances[::-1] == pytest.approx(1)
    assert equity.reward(np.zeros((2, 2), int), np.array([[25, 0], [0, 25]])) == pytest.approx([25, -25])
    # Under a winning score of 1 the first point is the whole match, and a point is priced at a fiftieth of it.
    assert MatchEquity(Rules(winning_score=1)).reward(np.zeros((1, 2), int), np.array([[3, 0]])) == pytest.approx(25)


@pytest.mark.parametrize("gap", [-40.0, 40.0])
def test_a_policy_that_never_or_always_knocks_is_still_pulled_back(gap):
    logits = torch.tensor([[0.0], [gap], [-1e9]], requires_grad=True)
    _knock_balance(logits.log_softmax(0), torch.tensor([[5], [57], [-1]])).sum().backward()
    assert logits.grad[1, 0] == pytest.approx(-0.5 * np.sign(gap))


@pytest.mark.parametrize("kind", ["candidate", "mlp"])
def test_init_between_dqn_and_ppo_converts_the_scores(kind, tmp_path):
    def gaps(run):
        """How far each legal move is behind the best, in the run's first checkpoint and in its last."""
        files = sorted((run.folder / "checkpoints").iterdir())
        scores = [gin_agents.load_player(path).assess(views)[0] for path in (files[0], files[-1])]
        return [(each.max(1, keepdims=True) - each)[gin_env.action_masks(views, sure_wins=True)] for each in scores]

    views = gin_env.Simulator(32, {"opening": "eleven"}, seed=0).views()[0]
    settings = TINY | {"steps": 256, "network": {"kind": kind, "width": 8}, "checkpoints": {"keep": 99}}
    dqn = gin_agents.train(settings, algo="dqn", out=tmp_path / "dqn")
    ppo = gin_agents.train(settings, init=dqn, out=tmp_path / "ppo")
    again = gin_agents.train(settings, algo="dqn", init=ppo, out=tmp_path / "again")
    assert gaps(ppo)[0] == pytest.approx(100 * gaps(dqn)[1], abs=1e-3) and gaps(dqn)[1].max() > 1e-3
    assert gaps(again)[0] == pytest.approx(gaps(ppo)[1] / 100, abs=1e-5)


def test_a_sampled_dqn_bot_prefers_a_move_e_times_for_each_quarter_of_a_point(runs):
    bot = gin_agents.load_player(runs["dqn"])
    views = gin_env.Simulator(1, seed=0).views()[0]
    take, refuse = bot.assess(views)[0][0, -2:] * 25
    moves = gin_agents.load_player(f"sampled:{runs['dqn']}", seed=0).moves(views.repeat(4000))
    assert moves.count("take") / 4000 == pytest.approx(1 / (1 + np.exp((refuse - take) / 0.25)), abs=0.03)
