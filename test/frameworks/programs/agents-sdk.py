from agents import Agent, GuardrailFunctionOutput, Runner, input_guardrail, set_trace_processors

# No upload of traces.
set_trace_processors([])


@input_guardrail(run_in_parallel=False)
def polite(_context, _agent, _input):
    return GuardrailFunctionOutput(output_info=None, tripwire_triggered=False)


billing = Agent(name="billing", instructions="Settle bills.")
triage = Agent(name="triage", instructions="Pass it on.", handoffs=[billing], input_guardrails=[polite])
print(Runner.run_sync(triage, "I was charged twice").final_output)
