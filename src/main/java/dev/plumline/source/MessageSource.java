package dev.plumline.source;

import static java.util.Objects.requireNonNull;

import dev.plumline.db.Waits;
import dev.plumline.flink.StreamType;
import dev.plumline.message.Message;
import dev.plumline.schema.Plan;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.streaming.api.datastream.DataStreamSource;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.jspecify.annotations.Nullable;

/** A Flink source of messages. They cannot cross the network, so it is chained to the decoder. */
public abstract class MessageSource<S extends SourceSplit, E> implements Source<Message, S, E> {
  private static final long serialVersionUID = 1L;

  protected final Waits waits;
  private final boolean bounded;
  private CheckpointGate.@Nullable Pace pace;

  protected MessageSource(Plan plan) {
    waits = Waits.of(plan.job());
    bounded = plan.bounded();
  }

  /** Begins a job's graph. The environment must have its settings of checkpoints by now. */
  public final DataStreamSource<Message> addTo(StreamExecutionEnvironment env) {
    pace = CheckpointGate.Pace.of(env.getCheckpointConfig());
    return env.fromSource(
        this, WatermarkStrategy.noWatermarks(), "read", StreamType.chainedOnly(Message.class));
  }

  /** A reader of splits, to which {@link MessageSourceReader} adds what all sources share. */
  protected abstract SourceReader<Message, S> reader(SourceReaderContext context);

  @Override
  public final SourceReader<Message, S> createReader(SourceReaderContext context) {
    return new MessageSourceReader<>(
        reader(context), new CheckpointGate(waits, requireNonNull(pace)), bounded);
  }

  @Override
  public final Boundedness getBoundedness() {
    return bounded ? Boundedness.BOUNDED : Boundedness.CONTINUOUS_UNBOUNDED;
  }
}
