"""Grade a small open language model:  pip install transformers && python examples/language_model.py [POSITIONS]"""

import sys

from transformers import pipeline

import gin_agents

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"

if __name__ == "__main__":
    chat = pipeline("text-generation", MODEL, dtype="float32")

    def ask(prompt: str) -> str:
        """The reply is begun for it, since so small a model seldom reaches a move by itself."""
        messages = [{"role": "user", "content": prompt}, {"role": "assistant", "content": "Move:"}]
        reply = chat(messages, max_new_tokens=8, do_sample=False, continue_final_message=True)
        return str(reply[0]["generated_text"][-1]["content"])

    player = gin_agents.text_player(ask, name=MODEL, retries=1, in_flight=1, log="replies.jsonl")
    grade = gin_agents.grade(player, int(sys.argv[1]) if len(sys.argv) > 1 else 100, answers="answers.json")
    print(grade.error_rate, f"with {len(grade.failures)} failed answers of {grade.positions}. Replies: {grade.replies}")
