from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph

model = ChatOpenAI(model="gpt-5.2")
graph = StateGraph(MessagesState)
graph.add_node("prepare", lambda _state: {"messages": [("user", "Plan my day")]})
graph.add_node("answer", lambda state: {"messages": [model.invoke(state["messages"])]})
graph.add_edge(START, "prepare").add_edge("prepare", "answer")
print(graph.compile().invoke({"messages": []})["messages"][-1].content)
