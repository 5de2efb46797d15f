from openai import OpenAI

print(OpenAI(base_url="https://api.openai.com/v1").responses.create(model="gpt-5.2", input="Hello").output_text)
