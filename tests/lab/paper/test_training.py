from dataclasses import replace

import numpy as np
import pytest

from appliance.policies import State
from lab.paper.agent import DETECT, TABLE_III, Agent, new_network, paper_state
from lab.paper.experiments import LIGHT, TOGETHER
from lab.paper.testbed import earnings, paper_camera
from lab.paper.training import Training


def trained(sights, settings, episodes, seed=0, **options):
    training = Training(sights, settings, seed, **options)
    for _ in range(episodes):
        training.run_episode()
    return training


def agree(training):
    first, *others = (agent.learner.weights[0] for agent in training.agents)
    return all(np.array_equal(first, other) for other in others)


def test_the_schedules_of_table_iii():
    epsilons = [TABLE_III.epsilon_at(iteration) for iteration in (0, 10_000, 69_074, 69_075)]
    assert epsilons == pytest.approx([1, 0.3679, 0.001, 0], abs=1e-4)
    rates = [TABLE_III.learning_rate_at(iteration) for iteration in (9_999, 10_000, 50_000)]
    assert rates == pytest.approx([1e-3, 1e-4, 1e-4])


def test_a_transition_joins_a_choice_to_its_reward_and_the_next_state():
    rng = np.random.default_rng(0)
    agent = Agent(new_network(TABLE_III, rng), TABLE_III, rng)
    states = [State(frames_since_keyframe=1), State(frames_since_keyframe=2)]
    agent.rewarded(99, terminal=False)  # the first frame, which nobody chose
    sent = []
    for index, state in enumerate(states):
        sent.append(agent.wants_keyframe(state))
        agent.rewarded(index, terminal=index == 1)

    batch = agent.memory.sample(30, rng)
    rewards, rows = np.unique(batch.rewards, return_index=True)
    assert rewards.tolist() == [0, 1]
    assert batch.discounts[rows] == pytest.approx([0.95, 0])
    assert (batch.actions[rows] == DETECT).tolist() == sent
    np.testing.assert_array_equal(batch.states[rows], [paper_state(state) for state in states])
    np.testing.assert_array_equal(batch.next_states[rows[0]], paper_state(states[1]))
    assert agent.learner.steps == 1


@pytest.mark.parametrize(("alpha", "keyframes"), [(2, 1), (-2, 36)])
def test_algorithm_1_learns_what_pays(clip, sights, alpha, keyframes):
    setting = LIGHT._replace(alpha=alpha)
    [policy] = trained(sights, [setting], 30, preset=replace(TABLE_III, discount=0.5)).policies()
    frames = earnings(clip, [paper_camera(policy)], [[setting] * len(clip)])
    assert sum(frame.keyframe for frame in frames) == keyframes


def test_algorithm_2_averages_every_kappa_3_frames_and_indiv_never(clip, sights):
    preset = replace(TABLE_III, average_every=2 * len(clip))
    training = trained(sights, TOGETHER, 1, federated=True, preset=preset)
    assert (training.rounds, agree(training)) == (0, False)
    training.run_episode()
    assert (training.rounds, agree(training)) == (1, True)
    assert not agree(trained(sights, TOGETHER, 2, preset=preset))


def test_a_seed_repeats(sights):
    first, again, other = (trained(sights, TOGETHER, 2, seed).curves for seed in (1, 1, 2))
    assert first == again != other
