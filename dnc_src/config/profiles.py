"""The profiles: which recipes are used (see recipes.py), with how many seeds, and how finely they are measured."""

from dataclasses import dataclass

from dnc_src.errors import InputError


@dataclass(frozen=True)
class Profile:
    """Episodes are for each seed. Sizes count edges."""

    name: str
    most_seeds: int = 1  # of any one budget, unless the caller lists the seeds
    central_seeds: int = 0  # of p=10 and p=n for the central lead, if that has more

    lesson_episodes: int = 128
    sizes: tuple[int, ...] = (5, 15, 25, 35, 50, 75, 90, 110, 130, 150, 190, 250)
    sweep_episodes: int = 32
    planning_sizes: tuple[int, ...] = (25, 50, 75, 110, 150)  # in a sweep over planning steps
    planning_episodes: int = 24
    memory_sizes: tuple[int, ...] = (25, 75, 90, 110, 130, 150, 215, 300, 600)  # with extended memory
    memory_episodes: int = 16
    far_sizes: tuple[int, ...] = (75, 150, 300, 600, 2400)  # for models whose memory grows with the graph
    far_episodes: int = 200
    lengths: tuple[int, ...] = (3, 5, 8, 11, 15, 20)  # of paths
    other_episodes: int = 1000  # on tasks that are not the paper's


PROFILES = {
    profile.name: profile
    for profile in (
        Profile(
            "smoke",
            lesson_episodes=2,
            sizes=(20, 30, 80),
            sweep_episodes=2,
            planning_sizes=(16, 20),
            planning_episodes=1,
            memory_sizes=(16, 30),
            memory_episodes=1,
            far_sizes=(20, 100),
            far_episodes=4,
            lengths=(3, 8),
            other_episodes=4,
        ),
        Profile("quick", most_seeds=5, far_sizes=(75, 150, 300)),
        Profile("published", most_seeds=48, central_seeds=144),
        Profile("unshared"),
        Profile("paper"),
    )
}


def get_profile(name: str) -> Profile:
    if name not in PROFILES:
        raise InputError(f"unknown profile {name!r}; the profiles are {', '.join(PROFILES)}")
    return PROFILES[name]
