CREATE INDEX sends_with_file ON sends (file) WHERE file != '';
