"""Train sb3-contrib's MaskablePPO against the random coach. Needs `pip install sb3-contrib`."""

import argparse

import gymnasium
from sb3_contrib import MaskablePPO


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, choices=[1, 3, 5, 7, 11], default=1)
    parser.add_argument("--steps", type=int, default=30_000)
    parser.add_argument("--games", type=int, default=100, help="played after training")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()

    env = gymnasium.make("scrimmage.bloodbowl:BloodBowl-v0", size=arguments.size, side="random")
    model = MaskablePPO(
        "MultiInputPolicy", env, learning_rate=1e-3, n_steps=512, n_epochs=4, gae_lambda=0.8, seed=arguments.seed
    )
    model.learn(arguments.steps)

    wins = illegal = 0
    for _ in range(arguments.games):
        observation, info = env.reset()
        over = False
        while not over:
            action, _ = model.predict(observation, action_masks=info["action_mask"])
            observation, _, over, _, info = env.step(action)
        wins += info["touchdowns"] > info["touchdowns_against"]
        illegal += info["illegal_action"]
    print(f"won {wins} of {arguments.games} games, {illegal} illegal actions")


if __name__ == "__main__":
    main()
