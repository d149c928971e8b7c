"""Stored `.zip` exports name their policy's class by this module, so it must stay."""

from gin_agents.integrations.policies import GinPolicy

__all__ = ["GinPolicy"]
