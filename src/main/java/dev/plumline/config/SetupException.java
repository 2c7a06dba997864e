package dev.plumline.config;

import org.jspecify.annotations.Nullable;

/** The job file, the arguments or the target are wrong, and no data has moved. Exit status 2. */
public final class SetupException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /** The message is for the user: the thing, the value, and the setting that fixes it. */
  public SetupException(String message) {
    super(message);
  }

  public SetupException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
