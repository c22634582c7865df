"""What a small model is shown before it writes Python."""

SETTING = """df has 240 rows:
 'Branch': str; 'Harbour', 'Hill'
 'Member': str; e.g. 'Ida Voss'
 'Day': datetime; e.g. 2019-05-03
 'Fee': float; has NaN
 'Pages': int
 'Late': int; 0, 1"""

ANALYSES = {
    "Give the mean and the population variance of the fees, to three decimals.\nThe keys of result: mean, var": """\
fees = df['Fee'].dropna()
result = {'mean': round(fees.mean(), 3), 'var': round(fees.var(ddof=0), 3)}""",
    "Does the fee go with the pages for late loans? Call it 'strong' if p is below 0.01 and r is at least 0.7, "
    "'weak' if only p is, or else 'absent'.\nThe keys of result: r, p, link": """\
rows = df[df['Late'] == 1].dropna(subset=['Fee', 'Pages'])
r, p = stats.pearsonr(rows['Fee'], rows['Pages'])
if p < 0.01 and r >= 0.7:
    link = 'strong'
elif p < 0.01:
    link = 'weak'
else:
    link = 'absent'
result = {'r': r, 'p': p, 'link': link}""",
    "How many loans are over 2 standard deviations from the mean of Pages, who made them, and what is the "
    "median without them?": """\
is_odd = np.abs(stats.zscore(df['Pages'])) > 2
members = df.loc[is_odd, 'Member'].tolist()
result = {'count': is_odd.sum(), 'members': members, 'median_without': df.loc[~is_odd, 'Pages'].median()}""",
    "Work out the fee per page. Which member's is highest, and what is each branch's average?\n"
    "The keys of result: member, harbour_rate, hill_rate": """\
df['Rate'] = df['Fee'] / df['Pages']
rates = df.groupby('Branch')['Rate'].mean()
member = df.loc[df['Rate'].idxmax(), 'Member']
result = {'member': member, 'harbour_rate': rates['Harbour'], 'hill_rate': rates['Hill']}""",
    "Fill missing fees with their median. Fit Pages on Fee and Branch, holding out a quarter with seed 7, and "
    "report the mean absolute error.": """\
df['Fee'] = df['Fee'].fillna(df['Fee'].median())
X = pd.get_dummies(df[['Fee', 'Branch']])
X_train, X_test, y_train, y_test = train_test_split(X, df['Pages'], test_size=0.25, random_state=7)
model = LinearRegression().fit(X_train, y_train)
result = {'error': mean_absolute_error(y_test, model.predict(X_test))}""",
}

TABLES = {
    "Keep each member's latest loan, with the name in upper case. Output member, day and fee, dearest first.": """\
df['Member'] = df['Member'].str.strip().str.upper()
df = df.sort_values('Day').drop_duplicates('Member', keep='last')
df = df.rename(columns={'Member': 'member', 'Day': 'day', 'Fee': 'fee'})
result = df[['member', 'day', 'fee']].sort_values('fee', ascending=False)""",
    "For each branch and month with at least 5 loans: branch, month, loans, mean_fee (1 decimal), and so_far, "
    "the branch's running count.": """\
df['branch'] = df['Branch']
df['month'] = df['Day'].dt.strftime('%Y-%m')
table = df.groupby(['branch', 'month'], as_index=False).agg(loans=('Fee', 'size'), mean_fee=('Fee', 'mean'))
table = table[table['loans'] >= 5].sort_values('month')
table['mean_fee'] = table['mean_fee'].round(1)
table['so_far'] = table.groupby('branch')['loans'].cumsum()
result = table[['branch', 'month', 'loans', 'mean_fee', 'so_far']]""",
}
