// Exports one span with each of OpenTelemetry's HTTP exporters, set up by the environment alone.
import { OTLPTraceExporter as JsonExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { OTLPTraceExporter as ProtobufExporter } from '@opentelemetry/exporter-trace-otlp-proto';
import { BasicTracerProvider, BatchSpanProcessor } from '@opentelemetry/sdk-trace-base';

for (const [name, Exporter] of Object.entries({ json: JsonExporter, protobuf: ProtobufExporter })) {
  const provider = new BasicTracerProvider({ spanProcessors: [new BatchSpanProcessor(new Exporter())] });
  const attributes = { 'gen_ai.operation.name': 'invoke_agent', 'gen_ai.agent.name': name };
  provider.getTracer('test').startSpan('invoke_agent', { attributes }).end();
  await provider.shutdown();
}
