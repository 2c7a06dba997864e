package dev.plumline.source.file;

import dev.plumline.change.Positions;
import dev.plumline.decode.Formats;
import dev.plumline.format.SourceFormat.Trait;
import dev.plumline.message.Message;
import dev.plumline.schema.Plan;
import dev.plumline.source.MessageSource;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/**
 * Files as messages. Unlike Flink's own file source, it keeps an order between files, knows line
 * numbers, and forgets watched files once they are gone.
 */
final class FileSource extends MessageSource<FileSplit, FileState> {
  private static final long serialVersionUID = 1L;

  private final Plan plan;
  private final FileInput input;
  private final Positions read;

  /** Without state, it goes on after what has been {@code read}. */
  FileSource(Plan plan, FileInput input, Positions read) {
    super(plan);
    this.read = read;
    this.plan = plan;
    this.input = input;
  }

  @Override
  protected SourceReader<Message, FileSplit> reader(SourceReaderContext context) {

    String subject = input.subject();
    return new FileSplitReader(
        context, input.readers(plan), input.bounded(), () -> waits.begin(subject));
  }

  @Override
  public SplitEnumerator<FileSplit, FileState> createEnumerator(
      SplitEnumeratorContext<FileSplit> context) {
    return restoreEnumerator(context, FileState.after(read));
  }

  @Override
  public SplitEnumerator<FileSplit, FileState> restoreEnumerator(
      SplitEnumeratorContext<FileSplit> context, FileState state) {
    boolean splits = Formats.of(plan.job().source()).has(Trait.SPLIT);
    return new FileEnumerator(context, input, splits, waits, state);
  }

  @Override
  public SimpleVersionedSerializer<FileSplit> getSplitSerializer() {
    return FileState.SPLITS;
  }

  @Override
  public SimpleVersionedSerializer<FileState> getEnumeratorCheckpointSerializer() {
    return FileState.STATES;
  }
}
