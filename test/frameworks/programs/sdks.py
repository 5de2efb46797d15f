"""Both vendors' SDKs: plain and streamed, in all three dialects."""

from anthropic import Anthropic
from openai import OpenAI


def asking(content):
    return [{"role": "user", "content": content}]


anthropic, openai = Anthropic(), OpenAI()
claude = {"model": "claude-sonnet-5", "max_tokens": 100}

print(anthropic.messages.create(**claude, messages=asking("One")).content[0].text)
with anthropic.messages.stream(**claude, messages=asking("Two")) as stream:
    print(stream.get_final_text())
print(openai.chat.completions.create(model="gpt-5.2", messages=asking("Three")).choices[0].message.content)
print(openai.responses.create(model="gpt-5.2", input="Four").output_text)
