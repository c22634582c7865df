"""What a small model is shown before it writes Python."""

SETTING = """df has 240 rows:
 'Branch': str; 'Harbour', 'Hill'
 'Member': str; e.g. 'Ida Voss'
 'Day': datetime; e.g. 2019-05-03
 'Fee': float; has NaN
 'Pages': int
 'Late': int; 0, 1"""

ANALYSES = {
    "For late loans, does the fee go with the pages? Call it 'strong' "
    "if p is below 0.01 and r is at least 0.7, "
    "'weak' if only p is, or else 'absent'.\nThe keys of result: r, link": """\
# Keep the late loans that have both values
rows = df[df['Late'] == 1].dropna(subset=['Fee', 'Pages'])
# Test the correlation
r, p = stats.pearsonr(rows['Fee'], rows['Pages'])
# Apply the rule
if p < 0.01 and r >= 0.7:
    link = 'strong'
elif p < 0.01:
    link = 'weak'
else:
    link = 'absent'
result = {'r': r, 'link': link}""",
    "Who paid the highest fee, and what share of fees is missing?\nThe keys of result: member, missing": """\
# Find the row with the highest fee
member = df.loc[df['Fee'].idxmax(), 'Member']
# Share of all rows that have no fee
missing = df['Fee'].isna().mean()
result = {'member': member, 'missing': missing}""",
    "How many loans at each branch are over 2 standard deviations from its mean of Pages?": """\
# Z-scores within each branch
z = df.groupby('Branch')['Pages'].transform(stats.zscore)
# Count those beyond 2
counts = (z.abs() > 2).groupby(df['Branch']).sum()
result = {'harbour_count': counts['Harbour'], 'hill_count': counts['Hill']}""",
}

TABLES = {
    "For each branch and month with at least 5 loans: branch, month, "
    "loans, mean_fee (1 decimal), and so_far, "
    "the branch's running count.": """\
# One row per branch and month
df['month'] = df['Day'].dt.strftime('%Y-%m')
table = df.groupby(['Branch', 'month'], as_index=False).agg(loans=('Fee', 'size'), mean_fee=('Fee', 'mean'))
# Keep those with at least 5 loans
table = table[table['loans'] >= 5].sort_values('month')
# Round, and add the running count
table['mean_fee'] = table['mean_fee'].round(1)
table['so_far'] = table.groupby('Branch')['loans'].cumsum()
result = table.rename(columns={'Branch': 'branch'})[['branch', 'month', 'loans', 'mean_fee', 'so_far']]""",
}
