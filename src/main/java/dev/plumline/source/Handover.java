package dev.plumline.source;

import dev.plumline.change.Positions;
import java.util.Map;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;

/**
 * The positions that only an enumerator knows, for a reader to pass on. Each reader gets one as it
 * starts, after its first splits. What the readers have reported by then is complete.
 *
 * @param last whether no further part follows
 */
public record Handover(Positions positions, boolean last) implements SourceEvent {
  /** Flink limits the size of a message, and a directory may have any number of files. */
  private static final int FILES_PER_PART = 1000;

  public static void send(
      SplitEnumeratorContext<?> context, int reader, Map<String, Positions.File> files) {
    Positions part = new Positions();
    files.forEach(
        (path, file) -> {
          part.put(path, file);
          if (part.size() == FILES_PER_PART) {
            context.sendEventToSourceReader(reader, new Handover(part.take(), false));
          }
        });
    context.sendEventToSourceReader(reader, new Handover(part, true));
  }
}
