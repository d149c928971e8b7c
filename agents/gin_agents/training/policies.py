"""A `.zip` from release 0.1 names its policy's class by this module, so it must stay."""

from gin_agents.sb3.policies import GinPolicy

__all__ = ["GinPolicy"]
