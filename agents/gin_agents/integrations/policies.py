"""A `.zip` from release 0.2 or 0.3 names its policy's class by this module, so it must stay."""

from gin_agents.sb3.policies import CandidatePolicy, GinPolicy, GinQPolicy

__all__ = ["CandidatePolicy", "GinPolicy", "GinQPolicy"]
