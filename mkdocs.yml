site_name: vsmcore
site_dir: build/site
theme: {name: readthedocs, highlightjs: false}
markdown_extensions: [attr_list]
validation: {anchors: warn, omitted_files: warn, unrecognized_links: warn}
nav:
  - index.md
  - Jobs:
      - tutorials/word-vectors.md
      - tutorials/classifier.md
      - tutorials/crawl.md
      - tutorials/search.md
      - tutorials/language-model.md
      - tutorials/graphs.md
  - About the models:
      - choosing.md
      - speed.md
      - results.md
      - tutorials/counting-to-convolution.md
  - Guides:
      - corpora.md
      - tokenizers.md
      - word2vec.md
      - doc2vec.md
      - counts.md
      - vectors.md
      - sentence-vectors.md
      - composition.md
      - language-models.md
      - ngrams.md
      - classifiers.md
      - sentences.md
      - filtering.md
      - joint.md
      - evaluation.md
      - plots.md
      - command-line.md
      - migrating.md
      - gpu.md
      - gpu-check.md
      - distributed.md
      - torch.md
  - Reference:
      - reference/python.md
      - reference/commands.md
      - file-formats.md
      - limits.md
      - architecture.md
