package dev.plumline.source;

import dev.plumline.config.JobSpec;
import dev.plumline.flink.StreamType;
import dev.plumline.message.Message;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.api.java.typeutils.ResultTypeQueryable;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/** Gives a source its type, and each of its readers a {@link MessageSourceReader}. */
final class MessageSource<S extends SourceSplit, E>
    implements Source<Message, S, E>, ResultTypeQueryable<Message> {
  private static final long serialVersionUID = 1L;

  private final Source<Message, S, E> source;
  private final JobSpec job;

  MessageSource(Source<Message, S, E> source, JobSpec job) {
    this.job = job;
    this.source = source;
  }

  @Override
  public SourceReader<Message, S> createReader(SourceReaderContext context) throws Exception {
    SourceReader<Message, S> reader = new MessageSourceReader<>(source.createReader(context));
    return job.source().input().bounded() ? reader : new CheckpointGate<>(reader, job);
  }

  @Override
  public TypeInformation<Message> getProducedType() {
    return StreamType.chainedOnly(Message.class);
  }

  @Override
  public Boundedness getBoundedness() {
    return source.getBoundedness();
  }

  @Override
  public SplitEnumerator<S, E> createEnumerator(SplitEnumeratorContext<S> context)
      throws Exception {
    return source.createEnumerator(context);
  }

  @Override
  public SplitEnumerator<S, E> restoreEnumerator(SplitEnumeratorContext<S> context, E state)
      throws Exception {
    return source.restoreEnumerator(context, state);
  }

  @Override
  public SimpleVersionedSerializer<S> getSplitSerializer() {
    return source.getSplitSerializer();
  }

  @Override
  public SimpleVersionedSerializer<E> getEnumeratorCheckpointSerializer() {
    return source.getEnumeratorCheckpointSerializer();
  }
}
