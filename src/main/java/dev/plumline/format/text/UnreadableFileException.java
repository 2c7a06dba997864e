package dev.plumline.format.text;

import java.io.IOException;

/** A whole file is not what the job file says, so none of its records can be found. */
public final class UnreadableFileException extends IOException {
  private static final long serialVersionUID = 1L;

  public UnreadableFileException(String file, String reason) {
    super("Cannot read " + file + ": " + reason);
  }
}
