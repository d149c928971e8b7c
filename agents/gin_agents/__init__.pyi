from .analysis.advice import Advice as Advice, Option as Option, advise as advise
from .analysis.grade import Grade as Grade, grade as grade
from .analysis.mistakes import Disagreement as Disagreement
from .analysis.review import Review as Review, review as review
from .arena.report import write_report as write_report
from .arena.results import Pairing as Pairing, Results as Results, Style as Style
from .arena.tournament import evaluate as evaluate
from .estimates import Estimate as Estimate
from .exploitability import Exploitability as Exploitability, exploit as exploit
from .exporting.bots import export as export
from .loading import load_plugin as load_plugin
from .loading.loader import load_player as load_player
from .models.building import register_network as register_network
from .models.networks import NetworkOutput as NetworkOutput
from .players import Player as Player, PlayerError as PlayerError
from .players.external.text import text_player as text_player
from .players.model import model_player as model_player
from .sb3.policies import CandidatePolicy as CandidatePolicy
from .sb3.vec_env import make_vec_env as make_vec_env
from .search.worlds import sample_worlds as sample_worlds
from .sweeps.runner import sweep as sweep
from .sweeps.summary import SweepResults as SweepResults
from .training.algorithms import register_algorithm as register_algorithm
from .training.config import TrainConfig as TrainConfig
from .training.learner import Learner as Learner
from .training.loop import Status as Status
from .training.rewards import FinishedHands as FinishedHands, register_reward as register_reward
from .training.runs.launch import resume as resume, train as train
from .training.runs.run import Run as Run

__version__: str
__all__: list[str]
