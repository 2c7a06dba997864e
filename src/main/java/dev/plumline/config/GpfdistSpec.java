package dev.plumline.config;

import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * Where each writer serves its rows to Greenplum's segments. The addresses keep their references,
 * so that each task manager can fill in its own.
 *
 * @param bind the address to listen on
 * @param host the one that segments connect to, if it is another
 */
public record GpfdistSpec(Secret bind, @Nullable Secret host, Ports ports) implements Serializable {
  /** A writer takes the first of these that is free. Port 0 is any. */
  public record Ports(int first, int last) implements Serializable {
    @Override
    public String toString() {
      return first == last ? "" + first : first + "-" + last;
    }
  }
}
