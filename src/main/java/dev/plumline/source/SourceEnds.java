package dev.plumline.source;

import dev.plumline.change.Positions;
import java.io.IOException;
import java.time.Duration;

/** Asks a continuous source how much it holds, apart from the readers, which may be stuck. */
public interface SourceEnds extends AutoCloseable {
  /** The positions that a job would have if it had read all that there is now. */
  Positions now() throws IOException;

  /** How often the readers themselves look for more. It is of no use to ask more often. */
  default Duration pace() {
    return Duration.ZERO;
  }

  /** Ends a question that is under way. Another thread may call this. */
  @Override
  default void close() {}
}
