"""The report's style sheet. Every rule is under one class, so that it leaves a notebook's page alone."""

STYLE = """
.ka-report { font: 15px/1.45 system-ui, sans-serif; color: #1c2330; background: white; max-width: 1080px;
  margin: 0 auto; padding: 16px 20px 40px; overflow-wrap: anywhere }
.ka-report h1 { font-size: 24px; margin: 8px 0 4px }
.ka-report h2 { font-size: 18px; margin: 32px 0 6px; padding-bottom: 4px; border-bottom: 1px solid #d8dde5 }
.ka-report p { margin: 4px 0 10px; color: #505a6b }
.ka-report img { max-width: 100%; display: block }
.ka-report .figures { display: flex; flex-wrap: wrap; gap: 12px; margin-top: 16px }
.ka-report .figures div { background: #f1f4f9; border-radius: 6px; padding: 10px 16px; color: #505a6b }
.ka-report .figures b { display: block; font-size: 22px; color: #1c2330 }
.ka-report .scroll { overflow: auto; max-height: 560px }
.ka-report .wide { overflow-x: auto }
.ka-report table { border-collapse: collapse; font-variant-numeric: tabular-nums; font-size: 14px }
.ka-report td, .ka-report th { padding: 4px 12px; text-align: right; border-bottom: 1px solid #e8ebf0;
  white-space: nowrap }
.ka-report .scroll th { position: sticky; top: 0; background: white }
.ka-report .classes :is(td, th):nth-child(2), .ka-report .pairs :is(td, th):nth-child(-n + 2) { text-align: left;
  white-space: normal; min-width: 140px }
.ka-report .matrix td { text-align: center; min-width: 34px; padding: 6px 2px; border: 1px solid white }
.ka-report .matrix th { font-weight: normal; border: 0; padding: 4px 8px; vertical-align: bottom }
.ka-report .matrix th span { display: inline-block; max-inline-size: 220px; overflow: hidden;
  text-overflow: ellipsis; vertical-align: middle }
.ka-report .matrix thead th { text-align: center }
.ka-report .matrix .turned span { writing-mode: sideways-lr }
.ka-report .bar { display: inline-block; width: 110px; height: 9px; margin-left: 8px }
.ka-report .key { display: inline-block; margin-right: 18px }
.ka-report .key i { display: inline-block; width: 18px; height: 4px; margin: 0 6px 3px 0 }
.ka-report figure { margin: 0 0 18px; break-inside: avoid }
.ka-report .strip { display: flex; flex-wrap: wrap; align-items: start; row-gap: 3px }
.ka-report figcaption { margin-bottom: 4px }
.ka-report figcaption small { display: block; color: #505a6b }
"""
